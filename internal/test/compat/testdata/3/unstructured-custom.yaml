apiVersion: example.com/v1
kind: Widget
metadata:
  annotations:
    workloadkit/digest: 1-99686c2e2da3f0cf910001eae9d5fcd8.5dc21300
  creationTimestamp: "2027-01-03T02:21:37Z"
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
          k:{"uid":"8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a"}: {}
      f:spec:
        .: {}
        f:enabled: {}
        f:options: {}
        f:parts: {}
        f:ratio: {}
    manager: shop-operator
    operation: Apply
    time: "2027-01-03T02:21:37Z"
  name: custom
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a
  resourceVersion: "253"
  uid: 352c8910-e34e-458b-82d8-13e4c0f1ff33
spec:
  enabled: false
  options: {}
  parts:
  - a
  ratio: 0.5
