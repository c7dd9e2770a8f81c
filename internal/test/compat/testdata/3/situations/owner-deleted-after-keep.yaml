- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251.2242732c
    creationTimestamp: "2027-01-03T02:21:40Z"
    labels:
      workloadkit/set: d896432b6d83ea835ae73d8208bbf38e
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"43b90303-dc51-4816-b8bd-f30cacc852e8"}: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:40Z"
    name: main
    namespace: owner-deleted-after-keep
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 43b90303-dc51-4816-b8bd-f30cacc852e8
    resourceVersion: "546"
    uid: 3de37b0b-9990-4435-b823-237e63748f58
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
    namespace: owner-deleted-after-keep
    resourceVersion: "550"
    uid: 43b90303-dc51-4816-b8bd-f30cacc852e8
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      workloadkit/digest: 1-44136fa355b3678a1146ad16f7e8649e.0cee6dd3
      workloadkit/kept: ""
    creationTimestamp: "2027-01-03T02:21:40Z"
    labels:
      workloadkit/set: d896432b6d83ea835ae73d8208bbf38e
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
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/kept: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:40Z"
    name: owner-deleted-after-keep
    resourceVersion: "547"
    uid: ea26df1c-06d5-4534-b7f4-189ec2dfb941
  rules: null
