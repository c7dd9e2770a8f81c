apiVersion: v1
data:
  token: bm90IGEgcmVhbCBvbmU=
kind: Secret
metadata:
  annotations:
    workloadkit/digest: 1-41b19022d7b01e22c86e36a6b5cb0af9.bd4786f0
  creationTimestamp: "2026-12-29T14:04:17Z"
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
          k:{"uid":"c19e0ab1-300a-422f-866d-877758c3999c"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:04:17Z"
  name: token
  namespace: default
  ownerReferences:
  - apiVersion: v1
    controller: true
    kind: ConfigMap
    name: owner
    uid: c19e0ab1-300a-422f-866d-877758c3999c
  resourceVersion: "243"
  uid: eab2c403-d96d-4afc-8178-a05e122d5f56
type: Opaque
