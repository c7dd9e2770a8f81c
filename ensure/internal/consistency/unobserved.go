// Package consistency turns off, for one request, a client's wait for its own writes.
package consistency

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Unobserved marks a request whose effect the client's cache will not see.
//
// A client with EnableReadYourWritesConsistency would otherwise start an informer
// for it, and fail on a dry run's missing resourceVersion. The switch is set by
// name because the oldest supported controller-runtime does not have it.
type Unobserved struct{}

func (u Unobserved) ApplyToGet(opts *client.GetOptions)       { u.apply(reflect.ValueOf(opts)) }
func (u Unobserved) ApplyToList(opts *client.ListOptions)     { u.apply(reflect.ValueOf(opts)) }
func (u Unobserved) ApplyToDelete(opts *client.DeleteOptions) { u.apply(reflect.ValueOf(opts)) }
func (u Unobserved) ApplyToPatch(opts *client.PatchOptions)   { u.apply(reflect.ValueOf(opts)) }
func (u Unobserved) ApplyToCreate(opts *client.CreateOptions) { u.apply(reflect.ValueOf(opts)) }

func (Unobserved) apply(opts reflect.Value) {
	field := opts.Elem().FieldByName("DisableReadYourWritesConsistency")
	if field.Kind() == reflect.Bool {
		field.SetBool(true)
	}
}
