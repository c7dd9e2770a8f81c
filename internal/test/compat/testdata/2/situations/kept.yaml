- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:11Z"
    name: owner
    namespace: kept
    resourceVersion: "355"
    uid: 1e846352-dd5c-4ae6-b12d-7aabee1aaf00
- apiVersion: v1
  data:
    user: YXBw
  kind: Secret
  metadata:
    annotations:
      workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251.a299723a
    creationTimestamp: "2026-12-29T15:03:11Z"
    labels:
      workloadkit/set: 4b9fa1b4a02e32d1ed83abd34a5db47a
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:stringData:
          f:old: {}
          f:user: {}
      manager: kubectl
      operation: Apply
      time: "2026-12-29T15:03:11Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"1e846352-dd5c-4ae6-b12d-7aabee1aaf00"}: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T15:03:11Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:user: {}
      manager: workloadkit-kept
      operation: Update
    name: main
    namespace: kept
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 1e846352-dd5c-4ae6-b12d-7aabee1aaf00
    resourceVersion: "358"
    uid: 378d6303-1830-49b6-ae47-2d947d96b2b0
  type: Opaque
