//! What the ledger needs of a database: statements over whole numbers and text.

use async_trait::async_trait;
use jiff::Timestamp;

use crate::ServerError;

pub(super) type Result<T> = std::result::Result<T, ServerError>;

/// A database that has the ledger's schema.
#[async_trait]
pub(super) trait Database: Send + Sync {
    async fn query(&self, statement: Statement) -> Result<Vec<Row>>;

    /// Runs all of `statements` or none, and returns once that is durable.
    async fn commit(&self, statements: Vec<Statement>) -> Result<()>;
}

/// SQL that SQLite and PostgreSQL both take, with the values of `$1`, `$2` and so on.
pub(super) struct Statement(pub(super) &'static str, pub(super) Vec<Value>);

macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::ledger::sql::Statement($text, vec![$($value.into()),*])
    };
}
pub(super) use sql;

#[derive(Debug)]
pub(super) enum Value {
    Null,
    Number(i64),
    Text(String),
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Number(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        Self::Number(time.as_millisecond())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A row, whose columns are taken in order. `None` is a null.
pub(super) struct Row(pub(super) std::vec::IntoIter<Value>);

impl Row {
    pub(super) fn text(&mut self) -> Option<String> {
        let Value::Text(text) = self.0.next()? else { return None };
        Some(text)
    }

    pub(super) fn number(&mut self) -> Option<u64> {
        let Value::Number(number) = self.0.next()? else { return None };
        number.try_into().ok()
    }

    pub(super) fn time(&mut self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.number()?.cast_signed()).ok()
    }
}
