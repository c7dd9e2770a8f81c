- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-01T05:32:07Z"
    name: owner
    namespace: kept
    resourceVersion: "442"
    uid: 93e0087f-2b1b-447b-897b-3a2de3ca199b
- apiVersion: v1
  data:
    user: YXBw
  kind: Secret
  metadata:
    annotations:
      workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251.a299723a
    creationTimestamp: "2027-01-01T05:32:07Z"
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
      time: "2027-01-01T05:32:07Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"93e0087f-2b1b-447b-897b-3a2de3ca199b"}: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-01T05:32:07Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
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
      uid: 93e0087f-2b1b-447b-897b-3a2de3ca199b
    resourceVersion: "446"
    uid: a9fafd50-450c-429c-8ee1-9f22c997b45e
  type: Opaque
