apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.43b1617c
  creationTimestamp: "2026-12-29T15:03:09Z"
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
    time: "2026-12-29T15:03:09Z"
  name: unowned
  namespace: default
  resourceVersion: "254"
  uid: 7da3b624-d2bc-4938-a11a-f06030bf6baf
