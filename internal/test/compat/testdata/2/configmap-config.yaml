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
  creationTimestamp: "2026-12-29T15:03:09Z"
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
          k:{"uid":"9f2a2433-93ee-4d52-8e12-2fab363a1c88"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T15:03:09Z"
  name: config
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 9f2a2433-93ee-4d52-8e12-2fab363a1c88
  resourceVersion: "243"
  uid: af012767-56d0-4f30-96f2-866437eb107d
