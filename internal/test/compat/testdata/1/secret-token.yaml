apiVersion: v1
data:
  token: bm90IGEgcmVhbCBvbmU=
kind: Secret
metadata:
  annotations:
    workloadkit/digest: 1-41b19022d7b01e22c86e36a6b5cb0af9
  creationTimestamp: "2026-12-25T05:17:20Z"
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
          k:{"uid":"ca0d05ae-c281-47e8-be69-f8be0add048f"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T05:17:20Z"
  name: token
  namespace: default
  ownerReferences:
  - apiVersion: v1
    controller: true
    kind: ConfigMap
    name: owner
    uid: ca0d05ae-c281-47e8-be69-f8be0add048f
  resourceVersion: "220"
  uid: 0a8d1c75-eaf7-4074-b951-af041633fc57
type: Opaque
