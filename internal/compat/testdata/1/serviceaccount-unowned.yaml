apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e
  creationTimestamp: "2026-12-25T04:02:01Z"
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
    time: "2026-12-25T04:02:01Z"
  name: unowned
  namespace: default
  resourceVersion: "229"
  uid: d73d96be-1c05-402f-87fe-1d34ac68275e
