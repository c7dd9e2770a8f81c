// Package recipes runs the code of docs/recipes.md on a real control plane, and plays the other party of each recipe.
package recipes
