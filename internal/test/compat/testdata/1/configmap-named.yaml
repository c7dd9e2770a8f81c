apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-a4987c109ce966da5b8917e34f480788
  creationTimestamp: "2026-12-25T05:17:20Z"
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
          k:{"uid":"ca0d05ae-c281-47e8-be69-f8be0add048f"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-25T05:17:20Z"
  name: named
  namespace: default
  ownerReferences:
  - apiVersion: v1
    kind: ConfigMap
    name: owner
    uid: ca0d05ae-c281-47e8-be69-f8be0add048f
  resourceVersion: "230"
  uid: 521cce51-e8fa-4e57-ae1e-c1e38fbdf8cf
