apiVersion: v1
binaryData:
  b: AA==
data:
  app.ini: |
    a = "é"
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-74011693f60ba7771b965b46eecca7c7.2714bff3
  creationTimestamp: "2026-12-29T14:22:20Z"
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        f:b: {}
      f:data:
        f:app.ini: {}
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
  name: config
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 25b76036-4a89-43af-8e34-80a91c61016a
  resourceVersion: "235"
  uid: 4e3507f6-361e-4dd8-92fd-633110544665
