- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:09Z"
    finalizers:
    - example.com/children.access
    name: owner
    namespace: finalizer-named
    resourceVersion: "305"
    uid: c64f8665-ffa2-4200-b133-7ba2b1240458
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap finalizer-named/owner is
        deleted with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T15:03:09Z"
    labels:
      workloadkit/finalizer: 075294cf932084dcaced221791b1265f
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/description: {}
          f:labels:
            .: {}
            f:workloadkit/finalizer: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"c64f8665-ffa2-4200-b133-7ba2b1240458"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:09Z"
    name: workloadkit-finalizer-1085d36288bbf262ccf6
    namespace: finalizer-named
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: c64f8665-ffa2-4200-b133-7ba2b1240458
    resourceVersion: "302"
    uid: e7c7991d-692f-438b-aacc-4d6eb4a6ffb1
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.fe64cb81
    creationTimestamp: "2026-12-29T15:03:09Z"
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
      time: "2026-12-29T15:03:09Z"
    name: finalizer-named
    resourceVersion: "307"
    uid: 953b86c0-820e-464a-b10a-1c71bf55a0bc
  rules: null
