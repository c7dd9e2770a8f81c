apiVersion: example.com/v1
kind: Widget
metadata:
  annotations:
    workloadkit/digest: 1-99686c2e2da3f0cf910001eae9d5fcd8
  creationTimestamp: "2026-12-25T05:17:20Z"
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
          k:{"uid":"ca0d05ae-c281-47e8-be69-f8be0add048f"}: {}
      f:spec:
        .: {}
        f:enabled: {}
        f:options: {}
        f:parts: {}
        f:ratio: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T05:17:20Z"
  name: custom
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: ca0d05ae-c281-47e8-be69-f8be0add048f
  resourceVersion: "234"
  uid: 24cc9eda-dff6-4335-9b8f-7c8384765848
spec:
  enabled: false
  options: {}
  parts:
  - a
  ratio: 0.5
