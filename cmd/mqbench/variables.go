package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"mqbench/backends"
	"mqbench/internal/runner"
	"mqbench/workloads"
)

// unsetVariables are those that only the pods have. Each gets a stand-in here, so that the suite
// can be checked without the credentials.
type unsetVariables []string

func standIn(name string) string { return "unset-variable-" + name + "-" }

func standInForUnset(args []string, selection runner.Selection) unsetVariables {
	texts := slices.Concat(selection.Backends, selection.Options)
	for _, path := range args {
		text, _ := os.ReadFile(path) // A built-in suite has no variables, and Open reports the rest.
		texts = append(texts, string(text))
	}
	var unset unsetVariables
	for _, name := range workloads.Variables(strings.Join(texts, "\n")) {
		if os.Getenv(name) == "" {
			unset = append(unset, name)
			_ = os.Setenv(name, standIn(name)) // The name is a valid one.
		}
	}
	return unset
}

// expand substitutes the variables in -b and --set, and gives a stand-in for a whole URL its scheme.
func (u unsetVariables) expand(suite *workloads.Suite, selection *runner.Selection, all []backends.Backend) (err error) {
	withScheme := func(backend, url string) string {
		v := slices.IndexFunc(u, func(name string) bool { return url == standIn(name) })
		b := slices.IndexFunc(all, func(b backends.Backend) bool { return strings.EqualFold(b.Name, backend) && len(b.Schemes) > 0 })
		if v < 0 || b < 0 {
			return url
		}
		return suite.Conceal(all[b].Schemes[0]+"://"+url, "${"+u[v]+"}")
	}
	for i, target := range suite.Targets {
		suite.Targets[i].URL = withScheme(target.Backend, target.URL)
	}
	for _, flags := range [][]string{selection.Backends, selection.Options} {
		for i, flag := range flags {
			if key, value, found := strings.Cut(flag, "="); found {
				if value, err = suite.Expand(value); err != nil {
					return err
				}
				flags[i] = key + "=" + withScheme(key, value)
			}
		}
	}
	return nil
}

// checkAbsent refuses a suite in which a stand-in was written out as a value.
func (u unsetVariables) checkAbsent(suite string) error {
	for _, name := range u {
		if strings.Contains(suite, standIn(name)) {
			return fmt.Errorf("the environment variable %s is not set, and only those in a URL, an option or a header come from the Secret", name)
		}
	}
	return nil
}
