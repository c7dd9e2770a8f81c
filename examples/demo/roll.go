package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/workloadkit/workloadkit/examples/patterns/quorum"
)

// election stands in for a database that is always healthy.
type election struct {
	quorum.Admin // the demo does not scale down
	mu           sync.Mutex
	leader       string
}

func (e *election) Leader(context.Context, *quorum.Store) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.leader, nil
}

func (e *election) StepDown(context.Context, *quorum.Store, string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.leader = "store-0"
	return nil
}

func (s *stage) roll(ctx context.Context) (err error) {
	members := &election{leader: "store-1"}
	stop, err := s.startQuorum(ctx, members)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()

	store := &quorum.Store{ObjectMeta: metav1.ObjectMeta{Namespace: s.web.Namespace, Name: "store"}}
	store.Spec = quorum.Spec{Image: "store:1", Replicas: replicas, TLSSecret: s.web.Name}
	isReady := func() error {
		if err := s.client.Get(ctx, client.ObjectKeyFromObject(store), store); err != nil {
			return err
		}
		if store.Status.ObservedGeneration != store.Generation || !meta.IsStatusConditionTrue(store.Status.Conditions, "Ready") {
			return errors.New("waiting for the members")
		}
		return nil
	}
	if err := s.client.Create(ctx, store); err != nil {
		return err
	}
	if err := s.until(ctx, isReady); err != nil {
		return err
	}
	if err := s.client.Patch(ctx, store, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"image": "store:2"}}`))); err != nil {
		return err
	}
	if err := s.until(ctx, isReady); err != nil {
		return err
	}
	order, err := s.restarted(ctx)
	if err != nil {
		return err
	}
	leader, _ := members.Leader(ctx, store)
	s.report("Ready after %s. The Store's events show the restarts: %s.", since(s.began), strings.Join(order, ", "))
	s.report("store-1 led, and handed over to %s before its turn.", leader)
	if order[len(order)-1] != "store-1" || leader == "store-1" {
		return errors.New("the leader did not go last, or did not hand over")
	}
	return expect("restarts", len(order), replicas)
}

// restarted waits for an event of each member's eviction, and returns the members in that order.
func (s *stage) restarted(ctx context.Context) (order []string, _ error) {
	err := s.until(ctx, func() error {
		var events eventsv1.EventList
		err := s.client.List(ctx, &events, client.InNamespace(s.web.Namespace), client.MatchingFields{"regarding.kind": "Store"})
		order = nil
		for _, event := range events.Items { // whose names end in their time
			if pod, isEviction := strings.CutPrefix(event.Note, "Deleted Pod "+s.web.Namespace+"/"); isEviction {
				order = append(order, strings.Fields(pod)[0])
			}
		}
		if err == nil && len(order) < replicas {
			return fmt.Errorf("%d of %d restarts", len(order), replicas)
		}
		return err
	})
	return order, err
}

// startQuorum runs the controller of the quorum pattern.
func (s *stage) startQuorum(ctx context.Context, admin quorum.Admin) (stop func() error, _ error) {
	options := manager.Options{Scheme: s.client.Scheme()}
	options.Metrics.BindAddress = "0"
	options.Controller.SkipNameValidation = ptr.To(true)
	options.Controller.UsePriorityQueue = ptr.To(false) // that of controller-runtime v0.23 can deadlock at shutdown
	mgr, err := manager.New(s.config, options)
	if err != nil {
		return nil, err
	}
	if err := quorum.Setup(ctx, mgr, admin); err != nil {
		return nil, err
	}
	return runManager(ctx, mgr), nil
}
