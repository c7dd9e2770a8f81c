- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:38Z"
    finalizers:
    - example.com/children.access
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
      time: "2027-01-03T02:21:38Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/children.access": {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:38Z"
    name: owner
    namespace: finalizer-named
    resourceVersion: "375"
    uid: 6a3dca0f-eb5d-41cc-b6d1-6d2bf46461ee
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.fe64cb81
    creationTimestamp: "2027-01-03T02:21:38Z"
    labels:
      workloadkit/set: 075294cf932084dcaced221791b1265f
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
    name: finalizer-named
    resourceVersion: "376"
    uid: fa61c724-5200-4d9b-857d-b759d1947099
  rules: null
