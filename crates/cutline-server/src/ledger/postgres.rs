//! The ledger in a cluster's database, beside the catalogue.

use async_trait::async_trait;
use cutline_store::cluster;
use deadpool_postgres::{GenericClient, Object};
use tokio_postgres::types::{ToSql, Type};

use super::{
    MIGRATIONS,
    sql::{Database, Result, Row, Statement, Value},
};
use crate::ServerError;

pub(super) struct Postgres(cluster::Database);

impl Postgres {
    pub(super) async fn open(url: &str) -> Result<Self> {
        let database = cluster::Database::connect(url).await?;
        database.migrate("service", &MIGRATIONS).await?;
        Ok(Self(database))
    }

    async fn client(&self) -> Result<Object> {
        self.0.pool().get().await.map_err(ServerError::records)
    }
}

#[async_trait]
impl Database for Postgres {
    async fn query(&self, statement: Statement) -> Result<Vec<Row>> {
        run(&self.client().await?, statement).await.map_err(ServerError::records)
    }

    async fn commit(&self, statements: Vec<Statement>) -> Result<()> {
        let mut client = self.client().await?;
        let all = async {
            let transaction = client.transaction().await?;
            for statement in statements {
                run(&transaction, statement).await?;
            }
            transaction.commit().await
        };
        all.await.map_err(ServerError::records)
    }
}

async fn run(
    client: &impl GenericClient,
    Statement(text, values): Statement,
) -> std::result::Result<Vec<Row>, tokio_postgres::Error> {
    let statement = client.prepare_cached(text).await?;
    let values: Vec<_> = values.iter().zip(statement.params()).map(parameter).collect();
    client.query(&statement, &values).await?.iter().map(read).collect()
}

fn parameter<'a>((value, kind): (&'a Value, &Type)) -> &'a (dyn ToSql + Sync) {
    match value {
        Value::Number(number) => number,
        Value::Text(text) => text,
        Value::Null if *kind == Type::INT8 => &None::<i64>,
        Value::Null => &None::<&str>,
    }
}

fn read(row: &tokio_postgres::Row) -> std::result::Result<Row, tokio_postgres::Error> {
    let mut values = Vec::new();
    for (at, column) in row.columns().iter().enumerate() {
        values.push(match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<_>>(at)?.map_or(Value::Null, Value::Number),
            _ => row.try_get::<_, Option<String>>(at)?.into(),
        });
    }
    Ok(Row(values.into_iter()))
}
