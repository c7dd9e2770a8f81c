- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:22:22Z"
    name: owner
    namespace: generated
    resourceVersion: "297"
    uid: 2a91c58b-0c22-47dd-a6d8-b4f24c7675fd
- apiVersion: v1
  data:
    password: bm90IGEgcmVhbCBvbmU=
  kind: Secret
  metadata:
    annotations:
      workloadkit/digest: 1-f519f6b642dbb541ff7856414e107f3d.1bd9ec9b
    creationTimestamp: "2026-12-29T14:22:22Z"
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
            k:{"uid":"2a91c58b-0c22-47dd-a6d8-b4f24c7675fd"}: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T14:22:22Z"
    name: main
    namespace: generated
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 2a91c58b-0c22-47dd-a6d8-b4f24c7675fd
    resourceVersion: "303"
    uid: 2535f4f7-55af-42a7-99a4-099eb29e78fe
  type: Opaque
