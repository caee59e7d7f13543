package postgres

import (
	_ "embed"
	"path"
	"strconv"
	"syscall"

	"mqbench/backends"
)

var (
	//go:embed config/postgresql.conf
	configTemplate string
	//go:embed config/setup.sh
	setupScript string
	//go:embed config/run.sh
	runScript string
)

func program(t backends.Target) backends.Program {
	return backends.Program{
		Install: backends.Install{
			Name: "postgres", Proof: "bin/initdb",
			SystemHomes: []string{
				"/usr/lib/postgresql/1[4-9]", "/usr/lib/postgresql/[2-9][0-9]", "/usr/pgsql-*",
				"/opt/homebrew/opt/postgresql@*", "/usr/local/opt/postgresql@*", "/usr",
			},
		},
		Image:  backends.Image{Name: "postgres", Tag: "18.6", Home: "/usr/lib/postgresql/{major}"},
		Recipe: func(site backends.Site) backends.Recipe { return recipe(t, site) },
	}
}

func recipe(t backends.Target, site backends.Site) backends.Recipe {
	source := func(peer backends.Peer) string {
		return "host=" + peer.Host + " port=" + strconv.Itoa(peer.Ports[backends.ClientPort])
	}
	memoryMiB := site.MemoryBytes >> 20
	config := backends.Render(configTemplate, map[string]any{
		"Site": site, "Port": site.Port(backends.ClientPort), "Connections": maxClients + 100,
		"BuffersMiB": memoryMiB / 4, "Fsync": t.Durability != backends.Written,
		"Clustered": len(site.Peers) > 1, "Self": source(site.Peers[site.Node]), "Primary": source(site.Peers[0]),
	})
	setup := []string{"sh", path.Join(site.Config, "setup.sh")}
	if site.Node > 0 {
		setup = append(setup, source(site.Peers[0]))
	}
	return backends.Recipe{
		Files: map[string]string{
			"postgresql.conf": config, "setup.sh": setupScript, "run.sh": runScript, "password": site.Password,
			"pg_hba.conf": "host all,replication all all scram-sha-256\n",
		},
		Env: map[string]string{
			"BIN": path.Join(site.Home, "bin"), "CONFIG": site.Config, "SCRATCH": site.Scratch, "LC_ALL": "C",
			// initdb wants a folder of its own, and Data may be a mount point.
			"PGDATA": path.Join(site.Data, "pg"),
			// A standby logs in to its primary with these.
			"PGUSER": backends.User, "PGPASSWORD": site.Password,
		},
		Setup:   [][]string{setup},
		Command: []string{"sh", path.Join(site.Config, "run.sh")},
		// SIGTERM would wait until every client has left.
		StopSignal: syscall.SIGINT,
	}
}
