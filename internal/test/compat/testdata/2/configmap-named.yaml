apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-a4987c109ce966da5b8917e34f480788.02f1b72a
  creationTimestamp: "2026-12-29T14:22:20Z"
  labels:
    workloadkit/set: 484ab52443856638bc8682bcc4296f22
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
          k:{"uid":"25b76036-4a89-43af-8e34-80a91c61016a"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:22:20Z"
  name: named
  namespace: default
  ownerReferences:
  - apiVersion: v1
    kind: ConfigMap
    name: owner
    uid: 25b76036-4a89-43af-8e34-80a91c61016a
  resourceVersion: "249"
  uid: fab6f42f-91b3-46ac-90a3-9be99beec8b2
