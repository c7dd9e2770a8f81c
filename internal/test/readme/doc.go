// Package readme tests the README and the tutorial by following them as a new user would.
package readme
