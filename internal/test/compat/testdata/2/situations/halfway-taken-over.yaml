- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-01T05:32:09Z"
    name: owner
    namespace: halfway-taken-over
    resourceVersion: "653"
    uid: 37cec41a-9cd8-4f1a-aa33-3c4ec9434d30
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2027-01-01T05:32:09Z"
    generation: 2
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:workloadkit-provisional: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:revisionHistoryLimit: {}
          f:strategy:
            .: {}
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  f:imagePullPolicy: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext:
                f:runAsUser: {}
              f:terminationGracePeriodSeconds: {}
      manager: shop-operator
      operation: Apply
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:securityContext:
                f:fsGroup: {}
      manager: editor
      operation: Update
      time: "2027-01-01T05:32:09Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-01T05:32:09Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:env:
                    .: {}
                    k:{"name":"A"}:
                      .: {}
                      f:name: {}
                  f:image: {}
                  f:name: {}
                  f:resources: {}
      manager: old-operator
      operation: Update
      time: "2027-01-01T05:32:09Z"
    name: main
    namespace: halfway-taken-over
    resourceVersion: "662"
    uid: 91c87f4b-ace9-45d0-a8cc-9dc2c102c7c2
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: a
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: a
      spec:
        containers:
        - env:
          - name: A
          image: web:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext:
          fsGroup: 999
          runAsUser: 1000
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2027-01-01T05:32:09Z"
      lastUpdateTime: "2027-01-01T05:32:09Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-01T05:32:09Z"
      lastUpdateTime: "2027-01-01T05:32:09Z"
      message: ReplicaSet "main-5d85776948" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
