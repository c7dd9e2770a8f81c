apiVersion: v1
data:
  token: bm90IGEgcmVhbCBvbmU=
kind: Secret
metadata:
  annotations:
    workloadkit/digest: 1-41b19022d7b01e22c86e36a6b5cb0af9.bd4786f0
  creationTimestamp: "2026-12-29T15:03:09Z"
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
          k:{"uid":"9f2a2433-93ee-4d52-8e12-2fab363a1c88"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T15:03:09Z"
  name: token
  namespace: default
  ownerReferences:
  - apiVersion: v1
    controller: true
    kind: ConfigMap
    name: owner
    uid: 9f2a2433-93ee-4d52-8e12-2fab363a1c88
  resourceVersion: "245"
  uid: 1fc6af34-83f3-4b16-957b-a0eded791548
type: Opaque
