apiVersion: v1
data:
  token: bm90IGEgcmVhbCBvbmU=
kind: Secret
metadata:
  annotations:
    workloadkit/digest: 1-41b19022d7b01e22c86e36a6b5cb0af9.bd4786f0
  creationTimestamp: "2027-01-03T02:21:37Z"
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
          k:{"uid":"8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a"}: {}
    manager: shop-operator
    operation: Apply
    time: "2027-01-03T02:21:37Z"
  name: token
  namespace: default
  ownerReferences:
  - apiVersion: v1
    controller: true
    kind: ConfigMap
    name: owner
    uid: 8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a
  resourceVersion: "239"
  uid: 558f76d2-7fac-4d51-812f-29b7109c1c64
type: Opaque
