- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:39Z"
    name: owner
    namespace: halfway-taken-over
    resourceVersion: "493"
    uid: 6d8001cd-2cc2-4099-8b6b-699cbbe6f40d
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "3"
      workloadkit/digest: 1-d30fb82c5e8eb09ee8bbb2d20ff38dc1.89b4a812.0
    creationTimestamp: "2027-01-03T02:21:39Z"
    generation: 3
    labels:
      workloadkit/set: 0ea646dba4ca4f375cc35127134a4ddc
    managedFields:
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
      time: "2027-01-03T02:21:39Z"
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
      time: "2027-01-03T02:21:39Z"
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
      time: "2027-01-03T02:21:39Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            .: {}
            f:workloadkit/set: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"6d8001cd-2cc2-4099-8b6b-699cbbe6f40d"}: {}
      manager: workloadkit-interim-376ae430
      operation: Update
      time: "2027-01-03T02:21:39Z"
    name: main
    namespace: halfway-taken-over
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 6d8001cd-2cc2-4099-8b6b-699cbbe6f40d
    resourceVersion: "508"
    uid: fa5a2da5-3467-4f23-854c-c402f2b59c53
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
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2027-01-03T02:21:39Z"
      lastUpdateTime: "2027-01-03T02:21:39Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-03T02:21:39Z"
      lastUpdateTime: "2027-01-03T02:21:39Z"
      message: ReplicaSet "main-6fc68bb96b" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 3
