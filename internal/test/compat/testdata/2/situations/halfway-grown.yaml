- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:14Z"
    name: owner
    namespace: halfway-grown
    resourceVersion: "556"
    uid: 1065a8ca-2187-4d9d-a18d-0550bf9af2da
- apiVersion: v1
  data:
    handover.json: '{"owner":"1065a8ca-2187-4d9d-a18d-0550bf9af2da","marked":true,"copy":true,"object":{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"annotations":{"workloadkit/digest":"1-1db1670ebca09770e17b21f5fd319a1e.270cc64c"},"creationTimestamp":"2026-12-29T15:03:14Z","generation":1,"labels":{"workloadkit/set":"f2af74a2a159fb62dd6f348e36aebab9"},"managedFields":[{"apiVersion":"apps/v1","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:workloadkit/digest":{}},"f:labels":{"f:workloadkit/set":{}},"f:ownerReferences":{"k:{\"uid\":\"1065a8ca-2187-4d9d-a18d-0550bf9af2da\"}":{}}},"f:spec":{"f:replicas":{},"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:env":{"k:{\"name\":\"A\"}":{".":{},"f:name":{}}},"f:image":{},"f:name":{}}}}},"f:volumeClaimTemplates":{}}},"manager":"shop-operator","operation":"Apply","time":"2026-12-29T15:03:14Z"},{"apiVersion":"apps/v1","fieldsType":"FieldsV1","fieldsV1":{"f:status":{"f:availableReplicas":{},"f:collisionCount":{},"f:currentReplicas":{},"f:currentRevision":{},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updateRevision":{},"f:updatedReplicas":{}}},"manager":"kube-controller-manager","operation":"Update","subresource":"status","time":"2026-12-29T15:03:14Z"}],"name":"main","namespace":"halfway-grown","ownerReferences":[{"apiVersion":"v1","blockOwnerDeletion":true,"controller":true,"kind":"ConfigMap","name":"owner","uid":"1065a8ca-2187-4d9d-a18d-0550bf9af2da"}],"resourceVersion":"589","uid":"8b97b8b6-8839-4931-a04f-75b90ce04aab"},"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain","whenScaled":"Retain"},"podManagementPolicy":"OrderedReady","replicas":2,"revisionHistoryLimit":10,"selector":{"matchLabels":{"app":"db"}},"serviceName":"","template":{"metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"env":[{"name":"A"}],"image":"web:1","imagePullPolicy":"IfNotPresent","name":"app","resources":{},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}],"dnsPolicy":"ClusterFirst","restartPolicy":"Always","schedulerName":"default-scheduler","securityContext":{},"terminationGracePeriodSeconds":30}},"updateStrategy":{"rollingUpdate":{"partition":0},"type":"RollingUpdate"},"volumeClaimTemplates":[{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"2Gi"}},"storageClassName":"expandable","volumeMode":"Filesystem"},"status":{"phase":"Pending"}}]},"status":{"availableReplicas":2,"collisionCount":0,"currentReplicas":2,"currentRevision":"main-857b58df58","observedGeneration":1,"readyReplicas":2,"replicas":2,"updateRevision":"main-857b58df58","updatedReplicas":2}}}'
  kind: ConfigMap
  metadata:
    annotations:
      kubernetes.io/description: Holds StatefulSet halfway-grown/main while that is
        being replaced. It is removed afterwards.
    creationTimestamp: "2026-12-29T15:03:14Z"
    labels:
      workloadkit/handover: f2af74a2a159fb62dd6f348e36aebab9
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:handover.json: {}
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/description: {}
          f:labels:
            .: {}
            f:workloadkit/handover: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"1065a8ca-2187-4d9d-a18d-0550bf9af2da"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:14Z"
    name: workloadkit-handover-c0f37c6c86c838410cae
    namespace: halfway-grown
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 1065a8ca-2187-4d9d-a18d-0550bf9af2da
    resourceVersion: "597"
    uid: d08f0960-ed99-4228-b56e-829ec24ad86b
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
      pv.kubernetes.io/bound-by-controller: "yes"
      volume.beta.kubernetes.io/storage-provisioner: example.com/stand-in
      volume.kubernetes.io/storage-provisioner: example.com/stand-in
    creationTimestamp: "2026-12-29T15:03:14Z"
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
            f:requests: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:14Z"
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
      time: "2026-12-29T15:03:14Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:resources:
            f:requests:
              f:storage: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:14Z"
    name: data-main-0
    namespace: halfway-grown
    resourceVersion: "590"
    uid: c78e79f9-6ff8-40ef-9182-1b7d68fa441b
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 2Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-c78e79f9-6ff8-40ef-9182-1b7d68fa441b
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
    creationTimestamp: "2026-12-29T15:03:14Z"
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
            f:requests: {}
          f:storageClassName: {}
          f:volumeMode: {}
          f:volumeName: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:14Z"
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
      time: "2026-12-29T15:03:14Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:resources:
            f:requests:
              f:storage: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:14Z"
    name: data-main-1
    namespace: halfway-grown
    resourceVersion: "591"
    uid: 19883bb5-f979-42a5-bcb0-003c00222563
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 2Gi
    storageClassName: expandable
    volumeMode: Filesystem
    volumeName: pvc-19883bb5-f979-42a5-bcb0-003c00222563
  status:
    accessModes:
    - ReadWriteOnce
    capacity:
      storage: 1Gi
    phase: Bound
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:14Z"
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
          f:ownerReferences: {}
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
      time: "2026-12-29T15:03:14Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            k:{"uid":"1065a8ca-2187-4d9d-a18d-0550bf9af2da"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:14Z"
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
            k:{"ip":"10.128.0.13"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:d"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:14Z"
    name: main-0
    namespace: halfway-grown
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 1065a8ca-2187-4d9d-a18d-0550bf9af2da
    resourceVersion: "602"
    uid: de133153-a161-4fd4-8843-9d8fd46fe68d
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
        name: kube-api-access-p7psd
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
    - name: kube-api-access-p7psd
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
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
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
          startedAt: "2026-12-29T15:03:14Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.13
    podIPs:
    - ip: 10.128.0.13
    - ip: fd00:244::1:d
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:14Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:14Z"
    generateName: main-
    generation: 1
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
          f:ownerReferences: {}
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
      time: "2026-12-29T15:03:14Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            k:{"uid":"1065a8ca-2187-4d9d-a18d-0550bf9af2da"}: {}
      manager: shop-operator
      operation: Update
      time: "2026-12-29T15:03:14Z"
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
            k:{"ip":"10.128.0.14"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:e"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:14Z"
    name: main-1
    namespace: halfway-grown
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 1065a8ca-2187-4d9d-a18d-0550bf9af2da
    resourceVersion: "600"
    uid: b9e5dec6-e50f-4da2-aa9f-25046711f9d9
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
        name: kube-api-access-5cgqc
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
    - name: kube-api-access-5cgqc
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
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:14Z"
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
          startedAt: "2026-12-29T15:03:14Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.14
    podIPs:
    - ip: 10.128.0.14
    - ip: fd00:244::1:e
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:14Z"
