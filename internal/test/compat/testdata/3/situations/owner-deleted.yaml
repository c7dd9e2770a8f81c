- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:40Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2027-01-03T02:21:40Z"
    finalizers:
    - example.com/children
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            v:"foregroundDeletion": {}
            v:"orphan": {}
      manager: workloadkit-finalizer
      operation: Apply
      time: "2027-01-03T02:21:40Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/children": {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:40Z"
    name: owner
    namespace: owner-deleted
    resourceVersion: "559"
    uid: 8e2ec084-6075-4c45-9e76-38bec4e11326
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.2db6db20
    creationTimestamp: "2027-01-03T02:21:40Z"
    labels:
      workloadkit/set: 1ca51e681d97e6fc77f7fe9d7fb87a97
    managedFields:
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:40Z"
    name: owner-deleted
    resourceVersion: "556"
    uid: e803e93c-9716-4cda-9297-1d6b61c2ad84
  rules: null
