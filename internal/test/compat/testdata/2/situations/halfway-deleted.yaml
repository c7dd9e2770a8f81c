- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:13Z"
    name: owner
    namespace: halfway-deleted
    resourceVersion: "482"
    uid: d7b7f7e6-39d2-4f5f-ac9a-8b4ddbb60a7e
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2026-12-29T15:03:13Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:13Z"
    name: data-main-0
    namespace: halfway-deleted
    resourceVersion: "500"
    uid: 20cac495-0bd7-4207-a3e0-d682ee4bcfba
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-20cac495-0bd7-4207-a3e0-d682ee4bcfba
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2026-12-29T15:03:13Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: db
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:pv.kubernetes.io/bind-completed: {}
            f:pv.kubernetes.io/bound-by-controller: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:accessModes: {}
          f:capacity:
            .: {}
            f:storage: {}
          f:phase: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:13Z"
    name: data-main-1
    namespace: halfway-deleted
    resourceVersion: "514"
    uid: 521d3b18-46ce-4796-9c84-9b83d7a3e8c1
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-521d3b18-46ce-4796-9c84-9b83d7a3e8c1
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2026-12-29T15:03:14Z"
    finalizers:
    - kubernetes.io/pvc-protection
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"5e23f622-5c7d-4766-a9af-bb0e53337803"}: {}
        f:spec:
          f:accessModes: {}
          f:resources:
            f:requests:
              .: {}
              f:storage: {}
          f:storageClassName: {}
          f:volumeMode: {}
      manager: compat.test
      operation: Update
      time: "2026-12-29T15:03:14Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:volume.beta.kubernetes.io/storage-provisioner: {}
            f:volume.kubernetes.io/storage-provisioner: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:14Z"
    name: data-main-2
    namespace: halfway-deleted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: main
      uid: 5e23f622-5c7d-4766-a9af-bb0e53337803
    resourceVersion: "516"
    uid: 787a87b8-9866-4e58-a19f-c39a52bdb813
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    storageClassName: expandable
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:13Z"
    generateName: main-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: main-857b58df58
      statefulset.kubernetes.io/pod-name: main-0
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5e23f622-5c7d-4766-a9af-bb0e53337803"}: {}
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
              f:imagePullPolicy: {}
              f:name: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
          f:volumes:
            .: {}
            k:{"name":"data"}:
              .: {}
              f:name: {}
              f:persistentVolumeClaim:
                .: {}
                f:claimName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:observedGeneration: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.11"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:b"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:13Z"
    name: main-0
    namespace: halfway-deleted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: main
      uid: 5e23f622-5c7d-4766-a9af-bb0e53337803
    resourceVersion: "497"
    uid: 636432a2-77bb-4214-a8d9-add988b88ad3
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
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-hprvd
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: main-0
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-main-0
    - name: kube-api-access-hprvd
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: web:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T15:03:13Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.11
    podIPs:
    - ip: 10.128.0.11
    - ip: fd00:244::1:b
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:13Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:13Z"
    deletionGracePeriodSeconds: 30
    deletionTimestamp: "2026-12-29T15:03:44Z"
    generateName: main-
    generation: 2
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: main-857b58df58
      statefulset.kubernetes.io/pod-name: main-1
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5e23f622-5c7d-4766-a9af-bb0e53337803"}: {}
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
              f:imagePullPolicy: {}
              f:name: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
          f:volumes:
            .: {}
            k:{"name":"data"}:
              .: {}
              f:name: {}
              f:persistentVolumeClaim:
                .: {}
                f:claimName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:observedGeneration: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.12"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:c"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:14Z"
    name: main-1
    namespace: halfway-deleted
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: main
      uid: 5e23f622-5c7d-4766-a9af-bb0e53337803
    resourceVersion: "520"
    uid: e1e6435d-b517-4745-a8c2-88e54ecb3795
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
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-pl2gc
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: main-1
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-main-1
    - name: kube-api-access-pl2gc
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:13Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      reason: PodFailed
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      reason: PodFailed
      status: "False"
      type: Ready
    containerStatuses:
    - image: web:1
      imageID: ""
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: false
      state:
        terminated:
          exitCode: 143
          finishedAt: "2026-12-29T15:03:14Z"
          reason: Error
          startedAt: "2026-12-29T15:03:14Z"
    observedGeneration: 1
    phase: Failed
    podIP: 10.128.0.12
    podIPs:
    - ip: 10.128.0.12
    - ip: fd00:244::1:c
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:13Z"
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      workloadkit/deleting: "2"
      workloadkit/digest: 1-1db1670ebca09770e17b21f5fd319a1e.42dc9a21
    creationTimestamp: "2026-12-29T15:03:13Z"
    generation: 2
    labels:
      workloadkit/set: c027a87e6638cc02481a6453d793202c
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"d7b7f7e6-39d2-4f5f-ac9a-8b4ddbb60a7e"}: {}
        f:spec:
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:env:
                    k:{"name":"A"}:
                      .: {}
                      f:name: {}
                  f:image: {}
                  f:name: {}
          f:volumeClaimTemplates: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T15:03:13Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:collisionCount: {}
          f:currentReplicas: {}
          f:currentRevision: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updateRevision: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:14Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/deleting: {}
        f:spec:
          f:replicas: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:14Z"
    name: main
    namespace: halfway-deleted
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: d7b7f7e6-39d2-4f5f-ac9a-8b4ddbb60a7e
    resourceVersion: "521"
    uid: 5e23f622-5c7d-4766-a9af-bb0e53337803
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: ""
    template:
      metadata:
        labels:
          app: db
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
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        storageClassName: expandable
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: main-857b58df58
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
    updateRevision: main-857b58df58
    updatedReplicas: 2
