{{/* The queue that most people write first. It takes the same parameters as the tuned one. */}}
{{define "create"}}
create {{if .Unlogged}}unlogged{{end}} table {{.Table}} (
  id bigint generated always as identity primary key,
  state text not null default 'new',
  leased_until timestamptz,
  headers json,
  body bytea not null
);
create index on {{.Table}} (state, id);
{{end}}

{{define "insert"}}insert into {{.Table}} (body, headers) select unnest($1), unnest($2){{end}}

{{define "claim"}}
update {{.Table}} set state = 'processing', leased_until = now() + interval '{{.Lease.Microseconds}} microseconds'
where id = any (array (select id from {{.Table}} where state = 'new' order by id limit $1 for update))
returning id, body, headers
{{end}}

{{/* Locks in the claim's order: a claim keeps its lock on a row that another has just taken. */}}
{{define "ack"}}
update {{.Table}} set state = 'finished'
where id = any (array (select id from {{.Table}} where id = any ($1) order by id for update))
{{end}}

{{define "nack"}}update {{.Table}} set state = 'new' where id = $1 and state = 'processing'{{end}}

{{/* Every consumer runs the clean-up, so it must not wait for another's. */}}
{{define "sweep"}}
with revived as (
  update {{.Table}} set state = 'new' where id = any (array (
    select id from {{.Table}} where state = 'processing' and leased_until <= now() for update skip locked
  ))
)
delete from {{.Table}} where id = any (array (select id from {{.Table}} where state = 'finished' for update skip locked))
{{end}}
