apiVersion: example.com/v1
kind: Widget
metadata:
  annotations:
    workloadkit/digest: 1-99686c2e2da3f0cf910001eae9d5fcd8.5dc21300
  creationTimestamp: "2026-12-29T14:04:18Z"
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
          k:{"uid":"c19e0ab1-300a-422f-866d-877758c3999c"}: {}
      f:spec:
        .: {}
        f:enabled: {}
        f:options: {}
        f:parts: {}
        f:ratio: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:04:18Z"
  name: custom
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: c19e0ab1-300a-422f-866d-877758c3999c
  resourceVersion: "253"
  uid: 7a116f89-0d8e-455e-bdad-836de8b82a03
spec:
  enabled: false
  options: {}
  parts:
  - a
  ratio: 0.5
