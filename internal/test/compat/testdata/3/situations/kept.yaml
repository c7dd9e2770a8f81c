- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:42Z"
    name: owner
    namespace: kept
    resourceVersion: "647"
    uid: 2784ceeb-534a-4543-9ac2-b463acb3bb14
- apiVersion: v1
  data:
    user: YXBw
  kind: Secret
  metadata:
    annotations:
      workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251.a299723a
    creationTimestamp: "2027-01-03T02:21:42Z"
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
      time: "2027-01-03T02:21:42Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"2784ceeb-534a-4543-9ac2-b463acb3bb14"}: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:42Z"
    name: main
    namespace: kept
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 2784ceeb-534a-4543-9ac2-b463acb3bb14
    resourceVersion: "651"
    uid: dcd681bd-5a49-4afa-a9ed-b29e2d8e812c
  type: Opaque
