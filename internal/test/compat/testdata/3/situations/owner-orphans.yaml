- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:38Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2027-01-03T02:21:38Z"
    finalizers:
    - example.com/children
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            v:"foregroundDeletion": {}
      manager: workloadkit-finalizer
      operation: Apply
      time: "2027-01-03T02:21:38Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/children": {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:38Z"
    name: owner
    namespace: owner-orphans
    resourceVersion: "386"
    uid: a24203b4-0fd4-42b7-8d02-41dab6eb3503
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.d206d5ac
    creationTimestamp: "2027-01-03T02:21:38Z"
    labels:
      workloadkit/set: e56f3089699e37cb464f0bbb3daac808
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
      time: "2027-01-03T02:21:38Z"
    name: owner-orphans
    resourceVersion: "382"
    uid: 67786075-b4ab-41ba-a428-a9186aef0307
  rules: null
