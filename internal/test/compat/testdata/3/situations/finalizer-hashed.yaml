- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:42Z"
    finalizers:
    - example.com/set.cca634683a3b7fe853e4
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
      time: "2027-01-03T02:21:42Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/set.cca634683a3b7fe853e4": {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:42Z"
    name: owner
    namespace: finalizer-hashed
    resourceVersion: "638"
    uid: a019c62b-238a-4240-88c2-2db02b9de842
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.e2f947a6
    creationTimestamp: "2027-01-03T02:21:42Z"
    labels:
      workloadkit/set: 3cc7d979d0f9e489a97d069856b67610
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
      time: "2027-01-03T02:21:42Z"
    name: finalizer-hashed
    resourceVersion: "639"
    uid: b0aa8660-1b7d-498d-b0c2-c56b05ddeb8e
  rules: null
