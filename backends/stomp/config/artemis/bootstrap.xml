<broker xmlns="http://activemq.apache.org/schema">
  <jaas-security domain="activemq"/>
  <server configuration="${artemis.URI.instance}/broker.xml"/>
</broker>
