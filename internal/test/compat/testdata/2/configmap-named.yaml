apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-a4987c109ce966da5b8917e34f480788.02f1b72a
  creationTimestamp: "2026-12-29T14:04:18Z"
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
          k:{"uid":"c19e0ab1-300a-422f-866d-877758c3999c"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T14:04:18Z"
  name: named
  namespace: default
  ownerReferences:
  - apiVersion: v1
    kind: ConfigMap
    name: owner
    uid: c19e0ab1-300a-422f-866d-877758c3999c
  resourceVersion: "249"
  uid: 7acf423f-a893-4b21-863e-0a0df9917525
