apiVersion: example.com/v1
kind: Widget
metadata:
  annotations:
    workloadkit/digest: 1-99686c2e2da3f0cf910001eae9d5fcd8.5dc21300
  creationTimestamp: "2026-12-29T14:22:20Z"
  generation: 1
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
  managedFields:
  - apiVersion: example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:workloadkit/digest: {}
        f:labels:
          f:workloadkit/set: {}
        f:ownerReferences:
          k:{"uid":"25b76036-4a89-43af-8e34-80a91c61016a"}: {}
      f:spec:
        .: {}
        f:enabled: {}
        f:options: {}
        f:parts: {}
        f:ratio: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:22:20Z"
  name: custom
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 25b76036-4a89-43af-8e34-80a91c61016a
  resourceVersion: "253"
  uid: a8034025-d754-469f-a9a2-21d918ace398
spec:
  enabled: false
  options: {}
  parts:
  - a
  ratio: 0.5
