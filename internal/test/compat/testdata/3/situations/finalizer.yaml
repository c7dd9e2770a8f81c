- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:42Z"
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
      time: "2027-01-03T02:21:42Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/children": {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:42Z"
    name: owner
    namespace: finalizer
    resourceVersion: "630"
    uid: c71da43b-4618-4e7e-8ee3-82b0ea949a8d
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.44216bb1
    creationTimestamp: "2027-01-03T02:21:42Z"
    labels:
      workloadkit/set: 4deb2cd0b04021e8fa92834cbab969e6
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
    name: finalizer
    resourceVersion: "631"
    uid: 791b9e43-732c-4e95-9e13-e5898811477c
  rules: null
