// Package readiness tells whether Kubernetes objects are ready, and if not, why.
//
// Ready means that the object's current generation has taken effect: for a
// workload, that the desired number of up-to-date pods is available. [Of] judges
// an object in hand and sends no request. [Explain] also looks at a workload's
// pods, to name the one that cannot pull its image or keeps crashing, and an
// [Explainer] does so cheaply on every reconcile. [Wait]
// blocks until objects are ready; it is for installers and tests, whereas a
// reconciler returns [Status.Err] and is called again.
package readiness
