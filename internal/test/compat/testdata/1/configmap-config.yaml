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
  creationTimestamp: "2026-12-25T05:17:20Z"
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
          k:{"uid":"ca0d05ae-c281-47e8-be69-f8be0add048f"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T05:17:20Z"
  name: config
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: ca0d05ae-c281-47e8-be69-f8be0add048f
  resourceVersion: "216"
  uid: 976d21ed-b5d7-41a1-8c90-98d0fb1f452e
