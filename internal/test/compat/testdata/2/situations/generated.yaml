- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:04:19Z"
    name: owner
    namespace: generated
    resourceVersion: "321"
    uid: fa55b2b8-f4e5-4a21-813a-35f13e1268c2
- apiVersion: v1
  data:
    password: bm90IGEgcmVhbCBvbmU=
  kind: Secret
  metadata:
    annotations:
      workloadkit/digest: 1-f519f6b642dbb541ff7856414e107f3d.1bd9ec9b
    creationTimestamp: "2026-12-29T14:04:19Z"
    labels:
      workloadkit/set: 23d5b2cc0b9daefe3823588aa6d7ecb5
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"fa55b2b8-f4e5-4a21-813a-35f13e1268c2"}: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T14:04:19Z"
    name: main
    namespace: generated
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: fa55b2b8-f4e5-4a21-813a-35f13e1268c2
    resourceVersion: "324"
    uid: 8038a0cf-7d6d-4324-9323-c17059d2d934
  type: Opaque
