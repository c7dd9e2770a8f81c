apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e
  creationTimestamp: "2026-12-25T05:17:20Z"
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
    time: "2026-12-25T05:17:20Z"
  name: unowned
  namespace: default
  resourceVersion: "232"
  uid: 1239b859-1500-4100-bd3a-5ee091952993
