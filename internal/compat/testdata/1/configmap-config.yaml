apiVersion: v1
binaryData:
  b: AA==
data:
  app.ini: |
    a = "é"
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-74011693f60ba7771b965b46eecca7c7
  creationTimestamp: "2026-12-25T04:02:01Z"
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
          k:{"uid":"3b95da1b-4524-475d-92b4-f9ea2e6f3794"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T04:02:01Z"
  name: config
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 3b95da1b-4524-475d-92b4-f9ea2e6f3794
  resourceVersion: "212"
  uid: 5654fb70-3357-4b8c-ae31-96b90436fa3c
