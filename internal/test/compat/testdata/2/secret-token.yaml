apiVersion: v1
data:
  token: bm90IGEgcmVhbCBvbmU=
kind: Secret
metadata:
  annotations:
    workloadkit/digest: 1-41b19022d7b01e22c86e36a6b5cb0af9.bd4786f0
  creationTimestamp: "2026-12-29T14:22:20Z"
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:token: {}
      f:metadata:
        f:annotations:
          f:workloadkit/digest: {}
        f:labels:
          f:workloadkit/set: {}
        f:ownerReferences:
          k:{"uid":"25b76036-4a89-43af-8e34-80a91c61016a"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:22:20Z"
  name: token
  namespace: default
  ownerReferences:
  - apiVersion: v1
    controller: true
    kind: ConfigMap
    name: owner
    uid: 25b76036-4a89-43af-8e34-80a91c61016a
  resourceVersion: "242"
  uid: d79f9263-b412-4b36-a107-c274a3a99754
type: Opaque
