apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-a4987c109ce966da5b8917e34f480788.02f1b72a
  creationTimestamp: "2027-01-03T02:21:37Z"
  labels:
    workloadkit/set: 484ab52443856638bc8682bcc4296f22
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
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
  name: named
  namespace: default
  ownerReferences:
  - apiVersion: v1
    kind: ConfigMap
    name: owner
    uid: 8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a
  resourceVersion: "248"
  uid: b65ae37c-37e7-4915-86fb-8d50f54d6b16
