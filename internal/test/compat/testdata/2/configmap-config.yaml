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
  creationTimestamp: "2026-12-29T14:04:17Z"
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
          k:{"uid":"c19e0ab1-300a-422f-866d-877758c3999c"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:04:17Z"
  name: config
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: c19e0ab1-300a-422f-866d-877758c3999c
  resourceVersion: "237"
  uid: 7f243480-9b42-45aa-8715-8f791b5340b2
