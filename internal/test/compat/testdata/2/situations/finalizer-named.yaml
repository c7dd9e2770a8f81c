- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T14:22:39Z"
    finalizers:
    - example.com/children.access
    name: owner
    namespace: finalizer-named
    resourceVersion: "581"
    uid: 32a278a7-9ae0-41dc-a0f8-013af049145d
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Shows whether ConfigMap finalizer-named/owner is
        deleted with --cascade=orphan. It goes along with that.
    creationTimestamp: "2026-12-29T14:22:39Z"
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
            k:{"uid":"32a278a7-9ae0-41dc-a0f8-013af049145d"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T14:22:39Z"
    name: workloadkit-finalizer-5f6d19cf9631d5b6f33c
    namespace: finalizer-named
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 32a278a7-9ae0-41dc-a0f8-013af049145d
    resourceVersion: "579"
    uid: ad3794b6-3d86-46fc-8603-b7db63a55c0c
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.fe64cb81
    creationTimestamp: "2026-12-29T14:22:39Z"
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
      time: "2026-12-29T14:22:39Z"
    name: finalizer-named
    resourceVersion: "582"
    uid: 865ec35f-59c6-4273-8d72-aee03deaa246
  rules: null
