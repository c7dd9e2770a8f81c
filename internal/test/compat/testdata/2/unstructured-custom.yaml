apiVersion: example.com/v1
kind: Widget
metadata:
  annotations:
    workloadkit/digest: 1-99686c2e2da3f0cf910001eae9d5fcd8.5dc21300
  creationTimestamp: "2026-12-29T15:03:09Z"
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
          k:{"uid":"9f2a2433-93ee-4d52-8e12-2fab363a1c88"}: {}
      f:spec:
        .: {}
        f:enabled: {}
        f:options: {}
        f:parts: {}
        f:ratio: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T15:03:09Z"
  name: custom
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 9f2a2433-93ee-4d52-8e12-2fab363a1c88
  resourceVersion: "255"
  uid: b0ab539c-6269-4b23-9a88-8196ef26cbce
spec:
  enabled: false
  options: {}
  parts:
  - a
  ratio: 0.5
