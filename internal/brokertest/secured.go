package brokertest

import (
	"maps"
	"testing"

	"mqbench/backends"
	"mqbench/backends/backendtest"
)

// SecurePort names the port that StartSecured adds to a recipe.
const SecurePort = "secure"

// StartSecured is Start with more files in the recipe, and with amend to open a listener on
// SecurePort, whose address it returns. The subject still uses the recipe's own port and account.
func StartSecured(t *testing.T, backend backends.Backend, target backends.Target, files map[string]string,
	amend func(backends.Site, *backends.Recipe),
) (subject backendtest.Subject, address string) {
	t.Helper()
	if InContainers() {
		t.Skip("an external broker is the same to mqbench wherever it runs")
	}
	stock := backend.Program
	backend.Program = func(target backends.Target) backends.Program {
		program := stock(target)
		program.Ports = append(program.Ports, SecurePort)
		program.Recipe = func(site backends.Site) backends.Recipe {
			recipe := stock(target).Recipe(site)
			maps.Copy(recipe.Files, files)
			amend(site, &recipe)
			return recipe
		}
		return program
	}
	subject = Start(t, backend, target)
	return subject, subject.Endpoint.Ports[0][SecurePort]
}
