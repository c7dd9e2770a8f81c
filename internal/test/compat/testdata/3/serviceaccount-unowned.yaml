apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.43b1617c
  creationTimestamp: "2027-01-03T02:21:37Z"
  labels:
    workloadkit/set: 94e599e3d5e61e9507419ab8fc95a605
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:workloadkit/digest: {}
        f:labels:
          f:workloadkit/set: {}
    manager: shop-operator
    operation: Apply
    time: "2027-01-03T02:21:37Z"
  name: unowned
  namespace: default
  resourceVersion: "252"
  uid: 902a67bb-0d13-4ea0-9469-53468490f909
