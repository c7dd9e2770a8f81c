apiVersion: v1
binaryData:
  b: AA==
data:
  app.ini: |
    a = "é"
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-74011693f60ba7771b965b46eecca7c7.2714bff3
  creationTimestamp: "2027-01-03T02:21:37Z"
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        f:b: {}
      f:data:
        f:app.ini: {}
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
  name: config
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a
  resourceVersion: "235"
  uid: d0fd3f7b-a29f-4f0e-b5d6-028634e7d1c0
