apiVersion: v1
data:
  token: bm90IGEgcmVhbCBvbmU=
kind: Secret
metadata:
  annotations:
    workloadkit/digest: 1-41b19022d7b01e22c86e36a6b5cb0af9
  creationTimestamp: "2026-12-25T04:02:01Z"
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
          k:{"uid":"3b95da1b-4524-475d-92b4-f9ea2e6f3794"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T04:02:01Z"
  name: token
  namespace: default
  ownerReferences:
  - apiVersion: v1
    controller: true
    kind: ConfigMap
    name: owner
    uid: 3b95da1b-4524-475d-92b4-f9ea2e6f3794
  resourceVersion: "219"
  uid: 571fd792-0c83-4f79-8f5b-328dd2baf883
type: Opaque
